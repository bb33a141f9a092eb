package lab;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;

/** Starts whichever engine is on the class path. Model expressions reference this class as the bean "lab". */
@SpringBootApplication
public class Lab {
  private final Set<String> endedOutages = ConcurrentHashMap.newKeySet();

  public static void main(String[] args) {
    SpringApplication.run(Lab.class, args);
  }

  /** Fails for an instance that names an outage, until that outage is ended. outage is empty if unset. */
  public void callGateway(String outage) {
    if (outage != null && !outage.isEmpty() && !endedOutages.contains(outage)) {
      throw new IllegalStateException("card gateway refused the connection (" + outage + ")");
    }
  }

  /** DELETE /lab/outages/NAME ends an outage. A plain servlet, since Operaton does not include Spring MVC. */
  @Bean
  ServletRegistrationBean<HttpServlet> outages() {
    return new ServletRegistrationBean<>(new HttpServlet() {
      @Override
      protected void doDelete(HttpServletRequest request, HttpServletResponse response) {
        endedOutages.add(request.getPathInfo().substring(1));
      }
    }, "/lab/outages/*");
  }
}
