create index code_title on title(code);
