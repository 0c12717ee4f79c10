"""`chinwag smoke`: a client that tries each command on a running bot, and a harness that starts one for it."""
