"""The providers' wire formats. Each turns a prompt into a request, and a reply into a completion."""
