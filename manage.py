#!/usr/bin/env python
from venue.cli import main

if __name__ == "__main__":
    main()
