import java.io.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.text.*;
import java.util.*;

/**
 * Answers questions with the JDK's own classes. Prints Java's version, and then one line for each
 * line of input: a question's name and its arguments, with tabs between them. An exception is "error".
 */
public class Oracle {
  public static void main(String[] arguments) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintWriter out = new PrintWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8));
    TimeZone system = TimeZone.getDefault();
    out.println(Runtime.version().feature());
    for (String line; (line = in.readLine()) != null; TimeZone.setDefault(system)) {
      try {
        out.println(answer(line.split("\t", -1)));
      } catch (IllegalArgumentException | ArithmeticException refused) {
        out.println("error");
      }
    }
    out.flush();
  }

  static Object answer(String[] q) {
    return switch (q[0]) {
      case "format-long" -> numberFormat(q).format(Long.parseLong(q[4]));
      case "format-double" -> numberFormat(q).format(Double.parseDouble(q[4]));
      case "format-decimal" -> numberFormat(q).format(new BigDecimal(q[4]));
      case "parse-number", "parse-big" -> parseNumber(q);
      case "format-date" -> dateFormat(q).format(new Date(Long.parseLong(q[5])));
      case "parse-date" -> parseDate(q);
      case "decimal" -> decimal(q[1], new BigDecimal(q[2]), new BigDecimal(q[3]), Integer.parseInt(q[4]), rounding(q[5]));
      case "decimal-text" -> new BigDecimal(q[1]);
      case "decimal-of" -> BigDecimal.valueOf(Double.parseDouble(q[1]));
      case "decimal-exact" -> new BigDecimal(Double.parseDouble(q[1]));
      case "double-text" -> Double.parseDouble(q[1]);
      case "float-text" -> Float.parseFloat(q[1]);
      case "parse-double" -> Double.doubleToLongBits(Double.parseDouble(q[1]));
      case "date-text" -> new Date(Long.parseLong(inZone(q)));
      case "timestamp-text" -> timestamp(Long.parseLong(inZone(q)), Integer.parseInt(q[3]));
      case "parse-timestamp" -> describe(Timestamp.valueOf(inZone(q)));
      case "add" -> add(q);
      case "zone" -> TimeZone.getTimeZone(q[1]).getOffset(Long.parseLong(q[2]));
      case "locale" -> describe(locale(q[1]));
      default -> throw new IllegalStateException(q[0]);
    };
  }

  static Locale locale(String id) {
    return Locale.forLanguageTag(id.replace('_', '-'));
  }

  static RoundingMode rounding(String name) {
    return RoundingMode.valueOf(name);
  }

  /** Set up in the way that Hop does it. */
  static DecimalFormat numberFormat(String[] q) {
    DecimalFormat format = (DecimalFormat) NumberFormat.getInstance(locale(q[2]));
    format.setRoundingMode(rounding(q[3]));
    format.applyPattern(q[1]);
    return format;
  }

  static String parseNumber(String[] q) {
    DecimalFormat format = numberFormat(q);
    format.setParseBigDecimal(q[0].equals("parse-big"));
    ParsePosition position = new ParsePosition(0);
    Number number = format.parse(q[4], position);
    if (number == null) return "none";
    Object value = number instanceof Double ? "bits " + Double.doubleToLongBits(number.doubleValue()) : number;
    return value + " then " + q[4].substring(position.getIndex());
  }

  static SimpleDateFormat dateFormat(String[] q) {
    SimpleDateFormat format = new SimpleDateFormat(q[1], locale(q[2]));
    format.setTimeZone(TimeZone.getTimeZone(q[3]));
    format.setLenient(Boolean.parseBoolean(q[4]));
    return format;
  }

  static String parseDate(String[] q) {
    ParsePosition position = new ParsePosition(0);
    Date date = dateFormat(q).parse(q[5], position);
    return date == null ? "none" : date.getTime() + " then " + q[5].substring(position.getIndex());
  }

  static Object decimal(String operation, BigDecimal a, BigDecimal b, int n, RoundingMode rounding) {
    return switch (operation) {
      case "add" -> a.add(b);
      case "sub" -> a.subtract(b);
      case "mul" -> a.multiply(b);
      case "div" -> a.divide(b, new MathContext(Math.abs(n), rounding));
      case "div-exact" -> a.divide(b);
      case "div-to-scale" -> a.divide(b, n, rounding);
      case "rem" -> a.remainder(b);
      case "pow" -> a.pow(Math.abs(n));
      case "round" -> a.round(new MathContext(Math.abs(n), rounding));
      case "set-scale" -> a.setScale(n, rounding);
      case "compare" -> a.compareTo(b);
      default -> List.of(a.toPlainString(), a.stripTrailingZeros(), a.abs(), a.negate(), a.precision(), a.hashCode(),
          a.longValue(), Double.doubleToLongBits(a.doubleValue()));
    };
  }

  /** Makes the first argument the default zone, and gives the second. */
  static String inZone(String[] q) {
    TimeZone.setDefault(TimeZone.getTimeZone(q[1]));
    return q[2];
  }

  static Timestamp timestamp(long millis, int nanosOfMilli) {
    Timestamp timestamp = new Timestamp(millis);
    timestamp.setNanos(timestamp.getNanos() + nanosOfMilli);
    return timestamp;
  }

  static String describe(Timestamp timestamp) {
    return timestamp.getTime() + " " + timestamp.getNanos() % 1_000_000;
  }

  static List<Long> add(String[] q) {
    List<Long> results = new ArrayList<>();
    for (int field : new int[] {Calendar.DAY_OF_MONTH, Calendar.MONTH, Calendar.YEAR}) {
      Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone(q[1]));
      calendar.setTimeInMillis(Long.parseLong(q[2]));
      calendar.add(field, Integer.parseInt(q[3]));
      results.add(calendar.getTimeInMillis());
    }
    return results;
  }

  /** What differs between versions of the locale data. */
  static String describe(Locale locale) {
    DateFormatSymbols names = DateFormatSymbols.getInstance(locale);
    DecimalFormatSymbols symbols = DecimalFormatSymbols.getInstance(locale);
    Calendar calendar = Calendar.getInstance(locale);
    List<Object> cells = new ArrayList<>(List.of(calendar.getFirstDayOfWeek(), calendar.getMinimalDaysInFirstWeek(),
        symbols.getDecimalSeparator(), symbols.getGroupingSeparator(), symbols.getCurrencySymbol(), symbols.getNaN()));
    for (String[] list : List.of(names.getMonths(), names.getShortMonths(), names.getWeekdays(), names.getShortWeekdays(),
        names.getEras(), Arrays.copyOf(names.getAmPmStrings(), 2))) {
      Arrays.stream(list).filter(name -> !name.isEmpty()).forEach(cells::add);
    }
    return cells.toString();
  }
}
