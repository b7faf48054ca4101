CREATE TEMPORARY VIEW customer_changes AS
SELECT *
FROM STREAM read_files(
  'data/customers',
  format => 'json',
  schema => 'customer_id INT, name STRING, country STRING, action STRING, version INT'
);

-- The latest version of each customer, in whatever order the changes arrive.
CREATE STREAMING TABLE customers;

CREATE FLOW follow_customers AS AUTO CDC INTO customers
FROM STREAM(customer_changes)
KEYS (customer_id)
APPLY AS DELETE WHEN action = 'delete'
SEQUENCE BY version
COLUMNS * EXCEPT (action, version);
