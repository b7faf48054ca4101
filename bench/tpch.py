#!/usr/bin/env python3
"""Runs the 22 queries of TPC-H through `penstock sql`, and holds the rows against DuckDB's.

Then it times them as the materialized views of one project, beside DuckDB writing Parquet files.

It also fails if a plan joins two tables without a condition.
Needs: pip install tpchgen-cli duckdb pyarrow
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
import pyarrow.parquet

TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]
NET = "l_extendedprice * (1 - l_discount)"
QUERIES = f"""
select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({NET}),
  sum({NET} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
from lineitem where l_shipdate <= date '1998-12-01' - interval '90' day group by 1, 2 order by 1, 2;

select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
from part, supplier, partsupp, nation, region
where p_partkey = ps_partkey and s_suppkey = ps_suppkey and p_size = 15 and p_type like '%BRASS'
  and s_nationkey = n_nationkey and n_regionkey = r_regionkey and r_name = 'EUROPE'
  and ps_supplycost = (
    select min(ps_supplycost) from partsupp, supplier, nation, region
    where p_partkey = ps_partkey and s_suppkey = ps_suppkey and s_nationkey = n_nationkey
      and n_regionkey = r_regionkey and r_name = 'EUROPE')
order by s_acctbal desc, n_name, s_name, p_partkey limit 100;

select l_orderkey, sum({NET}) revenue, o_orderdate, o_shippriority from customer, orders, lineitem
where c_mktsegment = 'BUILDING' and c_custkey = o_custkey and l_orderkey = o_orderkey
  and o_orderdate < date '1995-03-15' and l_shipdate > date '1995-03-15'
group by 1, 3, 4 order by revenue desc, o_orderdate limit 10;

select o_orderpriority, count(*) from orders
where o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01'
  and exists (select * from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
group by 1 order by 1;

select n_name, sum({NET}) revenue from customer, orders, lineitem, supplier, nation, region
where c_custkey = o_custkey and l_orderkey = o_orderkey and l_suppkey = s_suppkey
  and c_nationkey = s_nationkey and s_nationkey = n_nationkey and n_regionkey = r_regionkey
  and r_name = 'ASIA' and o_orderdate >= date '1994-01-01' and o_orderdate < date '1995-01-01'
group by 1 order by revenue desc;

select sum(l_extendedprice * l_discount) from lineitem
where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
  and l_discount between 0.06 - 0.01 and 0.06 + 0.01 and l_quantity < 24;

select n1.n_name, n2.n_name, extract(year from l_shipdate), sum({NET})
from supplier, lineitem, orders, customer, nation n1, nation n2
where s_suppkey = l_suppkey and o_orderkey = l_orderkey and c_custkey = o_custkey
  and s_nationkey = n1.n_nationkey and c_nationkey = n2.n_nationkey
  and ((n1.n_name = 'FRANCE' and n2.n_name = 'GERMANY')
    or (n1.n_name = 'GERMANY' and n2.n_name = 'FRANCE'))
  and l_shipdate between date '1995-01-01' and date '1996-12-31'
group by 1, 2, 3 order by 1, 2, 3;

select o_year, sum(case when nation = 'BRAZIL' then volume else 0 end) / sum(volume) from (
  select extract(year from o_orderdate) o_year, {NET} volume, n2.n_name nation
  from part, supplier, lineitem, orders, customer, nation n1, nation n2, region
  where p_partkey = l_partkey and s_suppkey = l_suppkey and l_orderkey = o_orderkey
    and o_custkey = c_custkey and c_nationkey = n1.n_nationkey and n1.n_regionkey = r_regionkey
    and r_name = 'AMERICA' and s_nationkey = n2.n_nationkey and p_type = 'ECONOMY ANODIZED STEEL'
    and o_orderdate between date '1995-01-01' and date '1996-12-31') nations
group by 1 order by 1;

select n_name, extract(year from o_orderdate), sum({NET} - ps_supplycost * l_quantity)
from part, supplier, lineitem, partsupp, orders, nation
where s_suppkey = l_suppkey and ps_suppkey = l_suppkey and ps_partkey = l_partkey
  and p_partkey = l_partkey and o_orderkey = l_orderkey and s_nationkey = n_nationkey
  and p_name like '%green%'
group by 1, 2 order by 1, 2 desc;

select c_custkey, c_name, sum({NET}) revenue, c_acctbal, n_name, c_address, c_phone, c_comment
from customer, orders, lineitem, nation
where c_custkey = o_custkey and l_orderkey = o_orderkey and o_orderdate >= date '1993-10-01'
  and o_orderdate < date '1994-01-01' and l_returnflag = 'R' and c_nationkey = n_nationkey
group by all order by revenue desc limit 20;

select ps_partkey, sum(ps_supplycost * ps_availqty) worth from partsupp, supplier, nation
where ps_suppkey = s_suppkey and s_nationkey = n_nationkey and n_name = 'GERMANY'
group by 1 having sum(ps_supplycost * ps_availqty) > (
  select sum(ps_supplycost * ps_availqty) * 0.0001 from partsupp, supplier, nation
  where ps_suppkey = s_suppkey and s_nationkey = n_nationkey and n_name = 'GERMANY')
order by worth desc, 1;

select l_shipmode, sum(case when o_orderpriority in ('1-URGENT', '2-HIGH') then 1 else 0 end),
  sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH' then 1 else 0 end)
from orders, lineitem
where o_orderkey = l_orderkey and l_shipmode in ('MAIL', 'SHIP') and l_commitdate < l_receiptdate
  and l_shipdate < l_commitdate and l_receiptdate >= date '1994-01-01'
  and l_receiptdate < date '1995-01-01'
group by 1 order by 1;

select c_count, count(*) from (
  select c_custkey, count(o_orderkey) c_count
  from customer left join orders on c_custkey = o_custkey and o_comment not like '%special%requests%'
  group by 1) counts
group by 1 order by 2 desc, 1 desc;

select 100.00 * sum(case when p_type like 'PROMO%' then {NET} else 0 end) / sum({NET})
from lineitem, part
where l_partkey = p_partkey and l_shipdate >= date '1995-09-01' and l_shipdate < date '1995-10-01';

with revenue as (
  select l_suppkey supplier_no, sum({NET}) total from lineitem
  where l_shipdate >= date '1996-01-01' and l_shipdate < date '1996-04-01' group by 1)
select s_suppkey, s_name, s_address, s_phone, total from supplier, revenue
where s_suppkey = supplier_no and total = (select max(total) from revenue) order by 1;

select p_brand, p_type, p_size, count(distinct ps_suppkey) from partsupp, part
where p_partkey = ps_partkey and p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%'
  and p_size in (49, 14, 23, 45, 19, 3, 36, 9)
  and ps_suppkey not in (select s_suppkey from supplier where s_comment like '%Customer%Complaints%')
group by 1, 2, 3 order by 4 desc, 1, 2, 3;

select sum(l_extendedprice) / 7.0 from lineitem, part
where p_partkey = l_partkey and p_brand = 'Brand#23' and p_container like 'MED%'
  and l_quantity < (select 0.2 * avg(l_quantity) from lineitem where l_partkey = p_partkey);

select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
from customer, orders, lineitem
where o_orderkey in (select l_orderkey from lineitem group by 1 having sum(l_quantity) > 300)
  and c_custkey = o_custkey and o_orderkey = l_orderkey
group by all order by o_totalprice desc, o_orderdate limit 100;

select sum({NET}) from lineitem, part
where (p_partkey = l_partkey and p_brand = 'Brand#12' and p_container like 'SM %'
    and l_quantity between 1 and 11 and p_size between 1 and 5 and l_shipmode in ('AIR', 'AIR REG')
    and l_shipinstruct = 'DELIVER IN PERSON')
  or (p_partkey = l_partkey and p_brand = 'Brand#23' and p_container like 'MED %'
    and l_quantity between 10 and 20 and p_size between 1 and 10 and l_shipmode in ('AIR', 'AIR REG')
    and l_shipinstruct = 'DELIVER IN PERSON')
  or (p_partkey = l_partkey and p_brand = 'Brand#34' and p_container like 'LG %'
    and l_quantity between 20 and 30 and p_size between 1 and 15 and l_shipmode in ('AIR', 'AIR REG')
    and l_shipinstruct = 'DELIVER IN PERSON');

select s_name, s_address from supplier, nation
where s_suppkey in (
    select ps_suppkey from partsupp
    where ps_partkey in (select p_partkey from part where p_name like 'forest%')
      and ps_availqty > (
        select 0.5 * sum(l_quantity) from lineitem
        where l_partkey = ps_partkey and l_suppkey = ps_suppkey
          and l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'))
  and s_nationkey = n_nationkey and n_name = 'CANADA'
order by 1;

select s_name, count(*) from supplier, lineitem l1, orders, nation
where s_suppkey = l1.l_suppkey and o_orderkey = l1.l_orderkey and o_orderstatus = 'F'
  and l1.l_receiptdate > l1.l_commitdate
  and exists (
    select * from lineitem l2 where l2.l_orderkey = l1.l_orderkey and l2.l_suppkey <> l1.l_suppkey)
  and not exists (
    select * from lineitem l3 where l3.l_orderkey = l1.l_orderkey and l3.l_suppkey <> l1.l_suppkey
      and l3.l_receiptdate > l3.l_commitdate)
  and s_nationkey = n_nationkey and n_name = 'SAUDI ARABIA'
group by 1 order by 2 desc, 1 limit 100;

with chosen as (
  select * from customer where substring(c_phone, 1, 2) in ('13', '31', '23', '29', '30', '18', '17'))
select substring(c_phone, 1, 2), count(*), sum(c_acctbal) from chosen
where c_acctbal > (select avg(c_acctbal) from chosen where c_acctbal > 0.00)
  and not exists (select * from orders where o_custkey = c_custkey)
group by 1 order by 1
""".split(";")


def same(got: object, wanted: object) -> bool:
    """DuckDB divides decimals as doubles, and Spark rounds a quotient to at least six places."""
    if isinstance(got, Decimal) and isinstance(wanted, float):
        return math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-6)
    return got == wanted


def run(command: list[str], sql: str) -> list[tuple[Any, ...]]:
    output = subprocess.run(command, input=sql.encode(), stdout=subprocess.PIPE, check=True).stdout
    table = pyarrow.ipc.open_stream(output).read_all()
    return list(zip(*(column.to_pylist() for column in table.columns)))


def as_views(penstock: str, data: Path, tables: str) -> None:
    views = tables
    for number, query in enumerate(QUERIES, 1):
        names = ", ".join(
            f"c{at}" for at in range(len(duckdb.execute(f"describe {query}").fetchall()))
        )
        views += f"create materialized view q{number} as select * from ({query}) t({names});\n"
    (data / "main.sql").write_text(views)
    spec = f"name: tpch\nstorage: file://{data}/storage\nlibraries:\n  - glob:\n      include: main.sql\n"
    (data / "spark-pipeline.yml").write_text(spec)
    start = time.perf_counter()
    subprocess.run([penstock, "run", data, "-l", "Error"], check=True)
    middle = time.perf_counter()
    for number, query in enumerate(QUERIES, 1):
        duckdb.sql(f"copy ({query}) to '{data}/q{number}.parquet'")
    print(f"As views: {middle - start:.2f} s, and DuckDB {time.perf_counter() - middle:.2f} s")
    for number in range(1, len(QUERIES) + 1):
        files = [f"warehouse/default.db/q{number}/*.parquet", f"q{number}.parquet"]
        counts = [
            sum(pyarrow.parquet.read_metadata(own).num_rows for own in data.glob(name))
            for name in files
        ]
        if counts[0] != counts[1]:
            sys.exit(f"the view q{number} has {counts[0]} rows, and not {counts[1]}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--penstock", required=True)
    parser.add_argument("--scale", default="0.01")
    parser.add_argument("options", nargs="*", help="for penstock, after --")
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as data:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", arguments.scale, "-o", data], check=True)
        command = [
            arguments.penstock,
            "sql",
            "--format",
            "arrow",
            "--warehouse",
            f"{data}/warehouse",
        ]
        command += arguments.options
        views = ""
        for table in TABLES:
            duckdb.sql(f"create view {table} as from '{data}/{table}.parquet'")
            views += (
                f"create temporary view {table} as select * from parquet.`{data}/{table}.parquet`;"
            )
        for number, query in enumerate(QUERIES, 1):
            start = time.perf_counter()
            got = run(command, views + query)
            seconds = time.perf_counter() - start
            wanted = duckdb.execute(query).fetchall()
            theirs = time.perf_counter() - start - seconds
            is_right = len(got) == len(wanted) and all(
                same(*cells) for rows in zip(got, wanted) for cells in zip(*rows, strict=True)
            )
            plan = "\n".join(line for (line,) in run(command, f"{views} explain {query}"))
            fault = "wrong rows" if not is_right else ""
            fault += " cross join" if "Join cross" in plan else ""
            failures += bool(fault)
            print(
                f"Q{number:<2} {seconds:6.2f} s, DuckDB {theirs:5.2f} s {len(got):6} rows {fault}"
            )
        as_views(arguments.penstock, Path(data), views)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
