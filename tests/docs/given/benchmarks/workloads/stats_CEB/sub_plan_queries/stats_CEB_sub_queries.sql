SELECT COUNT(*) FROM badges as b, users as u WHERE b.UserId = u.Id AND b.Date>='2011-01-01 00:00:00'::timestamp;||0
