import sys

from linbandit.cli import main

sys.exit(main())
