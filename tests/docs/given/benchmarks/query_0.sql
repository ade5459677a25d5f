-- start query 1 in stream 0
select d_date_sk from date_dim where d_date <= (cast('2000-01-01' as date) + 14 days)
 limit 100;
-- end query 1
