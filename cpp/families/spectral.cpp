#include "proxbase/spectral.hpp"

#include "../registry.hpp"

namespace proxbase::python {

void bind_spectral() {
  bind<NuclearNorm>("NuclearNorm", "1.0 | [[3, 0], [0, 0.5]]", arg<&NuclearNorm::lam>("lam", "1.0"),
                    keyword<&NuclearNorm::partial>("partial", "False"));
  bind<TracePSD>("TracePSD", "1.0 | [[1, 2], [2, 1]]", arg<&TracePSD::lam>("lam", "1.0"),
                 keyword<&TracePSD::partial>("partial", "False"));
  bind<IndPSD>("IndPSD", " | [[1, 2], [2, 1]]", keyword<&IndPSD::rank>("rank", "None"),
               keyword<&IndPSD::partial>("partial", "False"));
  bind<IndBallRank>("IndBallRank", "1 | [[2, 1], [1, 2]]", arg<&IndBallRank::r>("r"),
                    keyword<&IndBallRank::partial>("partial", "False"));
  bind<LogDetLoss>("LogDetLoss", "[[2, 1], [1, 2]] | [[2, 1], [1, 2]]", arg<&LogDetLoss::S>("S"),
                   arg<&LogDetLoss::weight>("weight", "1.0"));

  using AnySpectral = Spectral<AnyFunction>;
  bind<AnySpectral>("Spectral", "pb.IndBox(0, 1) | [[1, 2], [2, 1]]", arg<&AnySpectral::f>("f"));
  using AnySingularValue = SingularValue<AnyFunction>;
  bind<AnySingularValue>("SingularValue", "pb.MCP(1.0) | [[4, 0], [0, 0.5]]",
                         arg<&AnySingularValue::f>("f"));
  bind<IndStiefel>("IndStiefel", " | [[3, 1], [0, 2], [1, 1]]");
}

}  // namespace proxbase::python
