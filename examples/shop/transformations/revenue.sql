-- Updated from the new orders alone, unless a customer has changed.
CREATE MATERIALIZED VIEW revenue AS
SELECT country, count(*) AS orders, sum(amount) AS revenue
FROM orders JOIN customers USING (customer_id)
GROUP BY country;
