"""The scikit-learn estimators: a thin layer over `gota.fitting`."""
