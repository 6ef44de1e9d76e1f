#include "proxbase/separable.hpp"

#include "../registry.hpp"

namespace proxbase::python {

void bind_separable() {
  bind<ZeroFunction>("ZeroFunction", "");
  bind<LinearFunction>("LinearFunction", "[1, 0, -1]", arg<&LinearFunction::c>("c"),
                       arg<&LinearFunction::d>("d", "0.0"));
  bind<SqrNormL2>("SqrNormL2", "1.0", arg<&SqrNormL2::lam>("lam", "1.0"),
                  arg<&SqrNormL2::center>("center", "None"),
                  keyword<&SqrNormL2::weights>("weights", "None"));
  bind<NormL1>("NormL1", "1.0", arg<&NormL1::lam>("lam", "1.0"),
               arg<&NormL1::weights>("weights", "None"));
  bind<NormL1Nonneg>("NormL1Nonneg", "1.0", arg<&NormL1Nonneg::lam>("lam", "1.0"),
                     arg<&NormL1Nonneg::weights>("weights", "None"));
  bind<ElasticNet>("ElasticNet", "1.0, 1.0", arg<&ElasticNet::lam1>("lam1"),
                   arg<&ElasticNet::lam2>("lam2"), arg<&ElasticNet::weights>("weights", "None"),
                   keyword<&ElasticNet::ridge_weights>("ridge_weights", "None"));
  bind<Berhu>("Berhu", "1.0, M=1.0", arg<&Berhu::lam>("lam"), arg<&Berhu::M>("M"),
              arg<&Berhu::weights>("weights", "None"));
  bind<CheckLoss>("CheckLoss", "0.25", arg<&CheckLoss::tau>("tau"),
                  arg<&CheckLoss::weights>("weights", "None"));
  bind<HingeLoss>("HingeLoss", "[1, -1, 1]", arg<&HingeLoss::y>("y", "None"),
                  arg<&HingeLoss::weights>("weights", "None"));
  bind<EpsInsensitiveLoss>("EpsInsensitiveLoss", "1.5", arg<&EpsInsensitiveLoss::eps>("eps"),
                           arg<&EpsInsensitiveLoss::weights>("weights", "None"));
  bind<IndBox>("IndBox", "0, [1, 2, 3]", arg<&IndBox::lower>("lower"),
               arg<&IndBox::upper>("upper"));
  bind<IndNonnegative>("IndNonnegative", "");
  bind<IndBallLinf>("IndBallLinf", "1.0", arg<&IndBallLinf::r>("r"));
  bind<IndPattern>("IndPattern", "[True, False, True]", arg<&IndPattern::P>("P"));
  bind<IndBanded>("IndBanded", "(0, 1), 2 | [[1, 2], [3, 4]]", arg<&IndBanded::k>("k"),
                  arg<&IndBanded::matrix_shape>("shape"));
  bind<NegEntropy>("NegEntropy", "1.0", arg<&NegEntropy::lam>("lam", "1.0"));
  bind<KLDivergence>("KLDivergence", "[1, 2, 3]", arg<&KLDivergence::q>("q"),
                     keyword<&KLDivergence::lam>("lam", "1.0"));
  bind<NegLog>("NegLog", "1.0", arg<&NegLog::lam>("lam", "1.0"),
               arg<&NegLog::weights>("weights", "None"));
  bind<NormL0>("NormL0", "1.0", arg<&NormL0::lam>("lam", "1.0"));
  bind<MCP>("MCP", "1.0, a=3", arg<&MCP::lam>("lam"), arg<&MCP::a>("a", "3.0"),
            arg<&MCP::weights>("weights", "None"));
  bind<SCAD>("SCAD", "1.0", arg<&SCAD::lam>("lam"), arg<&SCAD::a>("a", "3.7"),
             arg<&SCAD::weights>("weights", "None"));
  bind<CappedL1>("CappedL1", "1.0, a=2", arg<&CappedL1::lam>("lam"), arg<&CappedL1::a>("a"),
                 arg<&CappedL1::weights>("weights", "None"));
  bind<LogPenalty>("LogPenalty", "1.0, eps=0.1", arg<&LogPenalty::lam>("lam"),
                   arg<&LogPenalty::eps>("eps"), arg<&LogPenalty::weights>("weights", "None"));
  bind<NormLq>("NormLq", "1.0, q=0.5", arg<&NormLq::lam>("lam"), arg<&NormLq::q>("q"),
               arg<&NormLq::weights>("weights", "None"));
  bind<IndBinary>("IndBinary", "-1, 1", arg<&IndBinary::lower>("lower", "0.0"),
                  arg<&IndBinary::upper>("upper", "1.0"));
}

}  // namespace proxbase::python
