"""Who may do what: capabilities, logins and the owner's limits."""
