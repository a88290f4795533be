"""Moving the hands and the base from a browser, and recording that."""
