SELECT region, count(*) FROM customers GROUP BY region;
