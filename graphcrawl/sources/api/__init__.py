"""Social networks' follow graphs as sources. Each service defines only its URLs and its parsing."""
