"""How each kind of evidence is drawn. Its one tab joins the tabs of the model's run."""
