package io.penstock.bench.report;

/** An SVG document on a white ground. */
final class Svg {
  private final StringBuilder body = new StringBuilder();

  Svg(int width, int height, String title) {
    body.append("<svg xmlns='http://www.w3.org/2000/svg' role='img' font-family='sans-serif'")
        .append(" font-size='12' viewBox='0 0 " + width + " " + height + "'>\n")
        .append("<title>" + escape(title) + "</title>\n");
    box(0, width, 0, height, "#fff");
  }

  void box(long from, long to, long y, long height, String colour) {
    body.append("<rect x='" + Math.min(from, to) + "' y='" + y + "' width='" + Math.abs(to - from))
        .append("' height='" + height + "' fill='" + colour + "'/>\n");
  }

  void line(long fromX, long fromY, long toX, long toY, String colour) {
    body.append("<line x1='" + fromX + "' y1='" + fromY + "' x2='" + toX + "' y2='" + toY)
        .append("' stroke-width='2' stroke='" + colour + "'/>\n");
  }

  /** Writes words, without the backquotes of Markdown. */
  void text(long x, long y, String anchor, String words) {
    body.append("<text x='" + x + "' y='" + y + "' text-anchor='" + anchor + "'>")
        .append(escape(words))
        .append("</text>\n");
  }

  private static String escape(String words) {
    return words.replace("`", "").replace("&", "&amp;").replace("<", "&lt;");
  }

  String document() {
    return body + "</svg>\n";
  }
}
