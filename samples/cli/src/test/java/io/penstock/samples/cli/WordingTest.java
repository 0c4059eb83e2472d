package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonParser;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class WordingTest {
  @Test
  void sizesAndTimesAreReadAsPeopleTypeThem() {
    assertThat(List.of("64", "64B", "4k", "4KiB", "1MB", "3 GiB"))
        .map(Units::parseSize)
        .containsExactly(64L, 64L, 4096L, 4096L, 1L << 20, 3L << 30);
    assertThat(Units.parseSeconds("0.25")).isEqualTo(Duration.ofMillis(250));
    assertThat(Units.parseSeconds("30s")).isEqualTo(Duration.ofSeconds(30));
    assertThatThrownBy(() -> Units.parseSize("-1")).hasMessageContaining("not a size");
    assertThatThrownBy(() -> Units.parseSeconds("NaN")).hasMessageContaining("seconds");
  }

  @Test
  void theProgressLineCopesWithAnUnknownOrWrongSize() {
    assertThat(Progress.line(1L << 30, 4L << 30, 30))
        .isEqualTo(" 25% [######------------------]     1 GiB of 4 GiB  35.8 MB/s  1:30 left");
    assertThat(Progress.line(0, 10, 1)).startsWith("  0% [---").doesNotContain("left");
    assertThat(Progress.line(1536, Source.UNKNOWN_SIZE, 1)).isEqualTo("1.5 KiB  1.5 kB/s");
    assertThat(Progress.line(20, 10, 1)).isEqualTo("20 B  20 B/s");
  }

  @Test
  void anyTextSurvivesJson() {
    String text = "a \"b\" \\ \n\0 größe";
    assertThat(InfoCommand.quote(text)).isASCII();
    assertThat(JsonParser.parseString(InfoCommand.quote(text)).getAsString()).isEqualTo(text);
  }
}
