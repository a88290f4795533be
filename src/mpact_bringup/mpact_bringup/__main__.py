from mpact_bringup.cli import main

raise SystemExit(main())
