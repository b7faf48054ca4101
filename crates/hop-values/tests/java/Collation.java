import java.text.CollationElementIterator;
import java.text.Collator;
import java.text.RuleBasedCollator;
import java.util.Locale;

/** Prints the weights of the default collator: java Collation.java > ../../data/collation.tsv */
public class Collation {
  private static final int UNMAPPED = 0x7FFF0000;

  public static void main(String[] args) {
    var collator = (RuleBasedCollator) Collator.getInstance(Locale.US);
    System.out.println("# A character and its collation elements, written by tests/java/Collation.java");
    for (int c = 0; c <= 0xFFFF; c++) {
      var elements = collator.getCollationElementIterator(Character.toString(c));
      int element = elements.next();
      if (element == UNMAPPED) {
        continue;
      }
      System.out.printf("%x", c);
      for (; element != CollationElementIterator.NULLORDER; element = elements.next()) {
        System.out.printf("\t%x", element);
      }
      System.out.println();
    }
  }
}
