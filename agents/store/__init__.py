"""Every read and write of the database. Each write is one short transaction."""
