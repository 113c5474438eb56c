"""Reading and writing files: tables, models and exports."""
