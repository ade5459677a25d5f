create table date_dim (d_date_sk integer not null, d_date date, primary key (d_date_sk));
