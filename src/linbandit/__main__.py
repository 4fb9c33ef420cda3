import sys

from linbandit.cli.commands import main

sys.exit(main())
