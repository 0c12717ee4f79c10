"""The providers' formats. Each adapter turns a prompt into a request, and a response into a completion."""
