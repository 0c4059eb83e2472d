package io.penstock.samples.cli;

import io.penstock.Node;
import io.penstock.TransportInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Lists the transports. */
@Command(name = "info", description = "Show each transport: usable or why not, and its limits.")
final class InfoCommand implements Callable<Integer> {
  @Option(names = "--json", description = "Write one JSON object.")
  boolean json;

  @Override
  public Integer call() {
    try (Node node = Node.create()) {
      Terminal.print(json ? asJson(node.transports()) : asText(node.transports()));
    }
    return 0;
  }

  private static String asText(List<TransportInfo> transports) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "penstock "
            + Main.version()
            + " on Java "
            + Runtime.version()
            + ", "
            + System.getProperty("os.name")
            + " "
            + System.getProperty("os.arch"));
    for (TransportInfo transport : transports) {
      lines.add("");
      lines.add(
          transport.name()
              + ": "
              + transport.problem().map(why -> "not usable: " + why).orElse("usable"));
      int width = transport.details().keySet().stream().mapToInt(String::length).max().orElse(0);
      transport
          .details()
          .forEach(
              (label, value) ->
                  lines.add(
                      "  "
                          + label
                          + " ".repeat(width - label.length() + 2)
                          + NodeOptions.inOwnTerms(value)));
    }
    return String.join("\n", lines);
  }

  private static String asJson(List<TransportInfo> transports) {
    return transports.stream()
        .map(InfoCommand::asJson)
        .collect(
            Collectors.joining(
                ",\n", "{\"version\": " + quote(Main.version()) + ", \"transports\": [\n", "\n]}"));
  }

  private static String asJson(TransportInfo transport) {
    return String.format(
        "  {\"name\": %s, \"usable\": %b, \"problem\": %s, \"details\": {%s}}",
        quote(transport.name()),
        transport.isUsable(),
        transport.problem().map(InfoCommand::quote).orElse("null"),
        transport.details().entrySet().stream()
            .map(detail -> quote(detail.getKey()) + ": " + quote(detail.getValue()))
            .collect(Collectors.joining(", ")));
  }

  /** Returns a JSON string in ASCII, which reads the same in every locale. */
  static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '"' || c == '\\') {
        quoted.append('\\').append(c);
      } else if (c < ' ' || c > '~') {
        quoted.append(String.format("\\u%04x", (int) c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append('"').toString();
  }
}
