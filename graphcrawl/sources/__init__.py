"""Sources expand a node into its links. They know nothing of order, depth or waiting."""
