select count(*) from t a join t b using (k)
