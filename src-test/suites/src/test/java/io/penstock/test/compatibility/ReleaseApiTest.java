package io.penstock.test.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Library;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A program written against a release still compiles and links. */
@Tag("once")
class ReleaseApiTest {
  @TempDir Path temp;

  @ParameterizedTest
  @MethodSource("io.penstock.test.compatibility.Release#all")
  void thePublicPackagesStayCompatibleWith(Release release) throws IOException {
    ApiComparison comparison = new ApiComparison(release.jars(), Library.locations(), temp);

    assertThat(comparison.compared())
        .contains(
            "io.penstock.Node$Builder",
            "io.penstock.metrics.PenstockMetrics",
            "io.penstock.verbs.Datagrams");
    assertThat(comparison.incompatibilities()).as("incompatible with %s", release).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          io.penstock              | void a();                | ''                           | 1
          io.penstock              | void a();                | void a(); void b();          | 1
          io.penstock              | void a();                | void a(); default void b() {} | 0
          io.penstock              | default void a() {}      | void a();                    | 1
          io.penstock              | int a();                 | long a();                    | 1
          io.penstock              | void a();                | void a() throws Exception;   | 1
          io.penstock              | java.util.List<Long> a(); | java.util.List<Byte> a();   | 1
          io.penstock              | enum E { A, B }          | enum E { A }                 | 1
          io.penstock              | enum E { A }             | enum E { A, B }              | 0
          io.penstock.verbs        | void a();                | ''                           | 1
          io.penstock.spi.os       | void a();                | ''                           | 0
          io.penstock.verbs.internal | void a();              | ''                           | 0
          """)
  void theComparisonTellsABreakFromAnAllowedChange(
      String where, String before, String after, int breaks) throws IOException {
    assertThat(
            new ApiComparison(compile(where, before), compile(where, after), temp)
                .incompatibilities())
        .hasSize(breaks);
  }

  private List<Path> compile(String where, String members) throws IOException {
    Path folder = Files.createTempDirectory(temp, "build");
    Path source =
        Files.writeString(
            folder.resolve("Sample.java"),
            "package " + where + "; public interface Sample { " + members + " }");
    ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
    assertThat(
            javac.run(
                System.out, System.err, "-proc:none", "-d", folder.toString(), source.toString()))
        .isZero();
    return List.of(folder);
  }
}
