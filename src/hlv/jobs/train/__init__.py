"""One job: from settings to a finished run folder."""
