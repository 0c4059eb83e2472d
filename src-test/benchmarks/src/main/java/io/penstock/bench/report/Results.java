package io.penstock.bench.report;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a run measured, as it is kept in JSON.
 *
 * @param machine the hardware and software
 * @param method the rounds and their length
 * @param isStandard whether each row ran whole, on this build, with no extra flag or wrapper
 */
public record Results(String machine, String method, boolean isStandard, List<Row> rows) {
  private static final Gson GSON =
      new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();

  /**
   * The outcome of one row.
   *
   * @param notes what could not be run, or makes the figures doubtful
   */
  public record Row(
      String name, boolean failed, List<Figure> figures, List<Curve> curves, List<String> notes) {
    /** Takes a file without curves for one that has none. */
    public Row(
        String name,
        boolean failed,
        List<Figure> figures,
        @Nullable List<Curve> curves,
        List<String> notes) {
      this.name = name;
      this.failed = failed;
      this.figures = figures;
      this.curves = curves == null ? List.of() : curves;
      this.notes = notes;
    }
  }

  public static Results read(Path file) throws IOException {
    return GSON.fromJson(Files.readString(file), Results.class);
  }

  public void write(Path file) throws IOException {
    Files.writeString(file, GSON.toJson(this) + "\n");
  }

  /** Returns the curves of all rows. */
  public List<Curve> curves() {
    return rows.stream().flatMap(row -> row.curves().stream()).toList();
  }

  List<Figure> figures() {
    return rows.stream().flatMap(row -> row.figures().stream()).toList();
  }
}
