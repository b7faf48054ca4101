CREATE STREAMING TABLE sales AS
SELECT * FROM STREAM read_files('arrivals', format => 'csv', header => true,
                                schema => 'shop STRING, amount INT, day DATE');

CREATE MATERIALIZED VIEW totals AS
SELECT shop, count(*) AS sales, sum(amount) AS amount FROM sales GROUP BY shop;
