"""Takes a request to its answer, in the same way for every feature.

`api` is what features are written against. `dispatch` admits a request and runs its command. A command that asks a
model runs a turn in `agent`, with the conversation from `context`, under the checks in `safety`. `output` sends the
reply. `jobs` keeps work that is due later, and `media` makes pictures and storybooks.
"""
