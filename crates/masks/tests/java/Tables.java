import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.DateFormatSymbols;
import java.text.DecimalFormatSymbols;
import java.text.SimpleDateFormat;
import java.util.*;

/** Writes the tables in the crate's data folder, which is the only argument. Run it on Java 21. */
public class Tables {
  static final Set<String> LANGUAGES =
      Set.of(
          ("af ar az be bg bs ca cs cy da de el en es et eu fi fil fo fr ga gl gu he hi hr hu hy id is it ja"
                  + " ka kk kn ko lb lt lv mk ml mn ms mt nb nl nn no pl pt ro ru sk sl sq sr sv sw ta te"
                  + " th tr uk ur uz vi zh")
              .split(" "));
  static final List<Locale> LOCALES = locales();

  public static void main(String[] arguments) throws IOException {
    // Zones share a row if they have the same names in every locale.
    Map<List<Object>, List<String>> alike = new LinkedHashMap<>();
    for (String[] zone : DateFormatSymbols.getInstance(Locale.US).getZoneStrings()) {
      List<Object> names = new ArrayList<>(List.of(englishNames(zone[0])));
      LOCALES.forEach(locale -> names.add(shortNames(zone[0], locale)));
      alike.computeIfAbsent(names, same -> new ArrayList<>()).add(zone[0]);
    }
    List<String> zones = alike.values().stream().map(ids -> row(englishNames(ids.get(0)), row(ids.toArray()))).toList();

    List<String> locales = new ArrayList<>();
    List<String> dateNames = new ArrayList<>();
    List<String> abbreviations = new ArrayList<>();
    Map<String, String> firstWithNames = new HashMap<>();
    for (Locale locale : LOCALES) {
      String id = locale.toString();
      String names = dateNames(locale);
      String zoneCells = abbreviations(locale, alike.values());
      String key = firstWithNames.computeIfAbsent(names + zoneCells, same -> id);
      if (key.equals(id)) {
        dateNames.add(row(id, names));
        if (!zoneCells.isEmpty()) abbreviations.add(row(id, zoneCells));
      }
      Calendar calendar = Calendar.getInstance(locale);
      locales.add(row(id, calendar.getFirstDayOfWeek(), calendar.getMinimalDaysInFirstWeek(), key, symbols(locale)));
    }

    Path folder = Path.of(arguments[0]);
    Files.write(folder.resolve("locales.tsv"), locales);
    Files.write(folder.resolve("date-names.tsv"), dateNames);
    Files.write(folder.resolve("zone-names.tsv"), zones);
    Files.write(folder.resolve("zone-abbreviations.tsv"), abbreviations);
  }

  /** The locales of our languages that have the digits 0 to 9 and the Gregorian calendar. */
  static List<Locale> locales() {
    return Arrays.stream(Locale.getAvailableLocales())
        .filter(locale -> LANGUAGES.contains(locale.getLanguage()))
        .filter(locale -> locale.getScript().isEmpty() && locale.getVariant().isEmpty())
        .filter(locale -> DecimalFormatSymbols.getInstance(locale).getZeroDigit() == '0')
        .filter(locale -> Calendar.getInstance(locale).getCalendarType().equals("gregory"))
        .filter(Tables::readsTheEraThatItWrites)
        .sorted(Comparator.comparing(Locale::toString))
        .toList();
  }

  static boolean readsTheEraThatItWrites(Locale locale) {
    return new SimpleDateFormat("G", locale).format(new Date(0)).equals(DateFormatSymbols.getInstance(locale).getEras()[1]);
  }

  static String symbols(Locale locale) {
    DecimalFormatSymbols symbols = DecimalFormatSymbols.getInstance(locale);
    return row(
        symbols.getDecimalSeparator(),
        symbols.getGroupingSeparator(),
        symbols.getMonetaryDecimalSeparator(),
        symbols.getMonetaryGroupingSeparator(),
        symbols.getCurrencySymbol(),
        symbols.getInternationalCurrencySymbol(),
        sign("-", symbols),
        sign("%", symbols),
        sign("\u2030", symbols),
        symbols.getExponentSeparator(),
        symbols.getNaN(),
        symbols.getInfinity());
  }

  /** The getters of the symbols drop the direction marks around a sign; a prefix keeps them. */
  static String sign(String pattern, DecimalFormatSymbols symbols) {
    return new java.text.DecimalFormat(pattern + "0", symbols).getPositivePrefix();
  }

  static String dateNames(Locale locale) {
    DateFormatSymbols symbols = DateFormatSymbols.getInstance(locale);
    return row(
        row(Arrays.copyOf(symbols.getMonths(), 12, Object[].class)),
        row(Arrays.copyOf(symbols.getShortMonths(), 12, Object[].class)),
        standaloneMonths("LLLL", locale),
        standaloneMonths("LLL", locale),
        row(Arrays.copyOfRange(symbols.getWeekdays(), 1, 8, Object[].class)),
        row(Arrays.copyOfRange(symbols.getShortWeekdays(), 1, 8, Object[].class)),
        row(Arrays.copyOf(symbols.getEras(), 2, Object[].class)),
        row(Arrays.copyOf(symbols.getAmPmStrings(), 2, Object[].class)));
  }

  static String standaloneMonths(String pattern, Locale locale) {
    SimpleDateFormat format = new SimpleDateFormat(pattern, locale);
    Object[] names = new Object[12];
    Arrays.setAll(names, month -> format.format(new GregorianCalendar(2001, month, 15).getTime()));
    return row(names);
  }

  static String englishNames(String id) {
    TimeZone zone = TimeZone.getTimeZone(id);
    return row(
        zone.getDisplayName(false, TimeZone.LONG, Locale.US),
        zone.getDisplayName(false, TimeZone.SHORT, Locale.US),
        zone.getDisplayName(true, TimeZone.LONG, Locale.US),
        zone.getDisplayName(true, TimeZone.SHORT, Locale.US));
  }

  static String shortNames(String id, Locale locale) {
    TimeZone zone = TimeZone.getTimeZone(id);
    return zone.getDisplayName(false, TimeZone.SHORT, locale) + "=" + zone.getDisplayName(true, TimeZone.SHORT, locale);
  }

  /** The short zone names that differ from the English ones, each pair after its zone's row number. */
  static String abbreviations(Locale locale, Collection<List<String>> zoneRows) {
    List<String> cells = new ArrayList<>();
    int number = 0;
    for (List<String> ids : zoneRows) {
      String names = shortNames(ids.get(0), locale);
      if (!names.equals(shortNames(ids.get(0), Locale.US))) cells.add(number + "=" + names);
      number++;
    }
    return row(cells.toArray());
  }

  static String row(Object... cells) {
    return String.join("\t", Arrays.stream(cells).map(String::valueOf).toList());
  }
}
