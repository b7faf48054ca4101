-- Each run reads only the files that are new in data/orders.
CREATE STREAMING TABLE orders (
  CONSTRAINT has_amount EXPECT (amount > 0) ON VIOLATION DROP ROW
)
COMMENT 'Every order that has an amount'
AS SELECT *
FROM STREAM read_files(
  'data/orders',
  format => 'csv',
  header => true,
  schema => 'order_id INT, customer_id INT, ordered_on DATE, amount DECIMAL(10, 2)'
);
