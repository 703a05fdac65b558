"""Pictures and spreadsheets of results. Users' text stays text in all of them."""
