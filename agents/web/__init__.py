"""The workbench pages. Each module here is one feature, built from the parts in `kit`."""
