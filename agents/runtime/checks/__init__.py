"""Running saved checks, with no server and none of the data in the home folder."""
