#!/usr/bin/env python
from showup.cli import main

if __name__ == "__main__":
    main()
