"""From labelled rows to a Model: the one pipeline under the estimators and the command line."""
