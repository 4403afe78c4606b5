from perturbmax.cli import main

raise SystemExit(main())
