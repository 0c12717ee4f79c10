"""What the micro server does for each IRC command."""
