SELECT t.id FROM title AS t WHERE t.title = 'a "b", c';
