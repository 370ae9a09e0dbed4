import sys

from spirula.cli.main import main

sys.exit(main())
