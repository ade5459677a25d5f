CREATE TABLE title (id integer, title text, code character varying(5));
