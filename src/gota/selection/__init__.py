"""The choice of weight decay and size, and what can be said about the error on new rows."""
