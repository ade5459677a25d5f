-- using default substitutions

create view v as select * from region;
select r_name from v order by r_name;
limit 2;

drop view v;
limit -1;
