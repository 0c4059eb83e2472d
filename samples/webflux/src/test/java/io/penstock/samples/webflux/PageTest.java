package io.penstock.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

@Tag("once")
@ExtendWith(SmallStore.class)
class PageTest {
  /** Counts the pixels in the top quarter of a chart that have the colour of its line. */
  private static final String COUNT_HIGH_PIXELS =
      """
      const canvas = document.getElementById('pending-chart');
      const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height / 4);
      return data.filter((red, i) => i % 4 == 0 && data[i + 3] > 200 && red > data[i + 2] + 100).length;
      """;

  private static ChromeDriver browser;

  private final Http http;

  PageTest(Http http) {
    this.http = http;
  }

  @BeforeAll
  static void startBrowser() {
    browser = Browser.start();
  }

  @AfterAll
  static void stopBrowser() {
    browser.quit();
  }

  @BeforeEach
  void openPage() {
    browser.get(http.url());
    Wait.patiently().until(() -> text("link").startsWith("Engine connected over "));
  }

  @AfterEach
  void leavePage() {
    browser.get("about:blank");
  }

  @Test
  void theSliderHoldsTheEngineBack() {
    WebElement slider = browser.findElement(By.id("speed"));
    slider.sendKeys(Keys.HOME);
    assertThat(text("speed-text")).isEqualTo("paused");
    Wait.patiently().until(() -> number("rate") == 0 && number("pending") == 256);
    assertThat((Long) browser.executeScript(COUNT_HIGH_PIXELS)).isPositive();
    long refused = number("refused");
    assertThat(refused).isGreaterThanOrEqualTo(256);

    slider.sendKeys(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT, Keys.RIGHT);
    assertThat(text("speed-text")).isEqualTo("200 messages/s");
    Wait.patiently().until(() -> number("refused") > refused + 200);
    Wait.patiently()
        .during(Duration.ofMillis(500))
        .untilAsserted(() -> assertThat(number("rate")).isBetween(50L, 350L));

    slider.sendKeys(Keys.END);
    Wait.patiently().until(() -> number("rate") > 400 && number("pending") == 0);
  }

  @Test
  void loadsNothingFromElsewhereAndLogsNoError() {
    browser.manage().logs().get("browser"); // Forgets what other tests caused.
    openPage();
    Wait.patiently().until(() -> text("usage").contains("32 MiB"));
    Object loaded =
        browser.executeScript("return performance.getEntriesByType('resource').map(e => e.name)");
    assertThat((List<?>) loaded)
        .isNotEmpty()
        .allSatisfy(url -> assertThat(url.toString()).startsWith(http.url() + "/"));
    assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
  }

  @Test
  void showsANameAsText() throws Exception {
    String name = "<img src=x onerror=alert(1)><b>\"bold\"</b> &amp; #?";
    http.put(Http.pathOf(name), Http.bytes(2048));
    Wait.patiently().until(() -> text("blobs").contains("2 KiB"));
    WebElement link = browser.findElement(By.cssSelector("#blobs a"));
    assertThat(link.getText()).isEqualTo(name);
    assertThat(browser.findElements(By.cssSelector("#blobs img, #blobs b"))).isEmpty();
    assertThat(http.get("/" + link.getDomAttribute("href")).body()).isEqualTo(Http.bytes(2048));

    browser.findElement(By.cssSelector("#blobs button")).click();
    Wait.patiently().until(() -> text("blobs").isEmpty());
    assertThat(http.status().blobs()).isZero();
  }

  @Test
  void uploadsFilesAndShowsARefusal(@TempDir Path folder) throws Exception {
    Path small = Files.write(folder.resolve("small one.bin"), Http.bytes(1000));
    Path large = Files.write(folder.resolve("large.bin"), Http.bytes(SmallStore.MAX_SIZE + 1));
    browser.findElement(By.id("upload")).sendKeys(small + "\n" + large);
    Wait.patiently().until(() -> text("blob-message").contains("penstock.blobs.max-size"));
    Wait.patiently().until(() -> text("blobs").contains("small one.bin"));
    assertThat(http.get("/blobs/small%20one.bin").body()).isEqualTo(Http.bytes(1000));
  }

  private static String text(String id) {
    return browser.findElement(By.id(id)).getText();
  }

  private static long number(String id) {
    return Long.parseLong(text(id).replace(",", ""));
  }
}
