"""How each kind of evidence is drawn. Its one tab joins the "Evidence" tab of the model's run."""
