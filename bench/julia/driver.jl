# Times whichever of ProximalOperators.jl and ProximalBase.jl the active environment has.
# bench/harness/workers.py starts it, and describes the requests that it answers.

using LinearAlgebra

BLAS.set_num_threads(1)

const TYPES = Dict("float64" => Float64, "float32" => Float32, "int64" => Int64, "bool" => Bool)

"A module for each installed package, in which its names and the row's variables are visible."
const SCOPES = Dict{String,Module}()
const VERSIONS = ["Julia", string(VERSION)]
for name in (:ProximalOperators, :ProximalBase)
    Base.find_package(string(name)) === nothing && continue
    scope = SCOPES["$name.jl"] = Module()
    Core.eval(scope, :(using LinearAlgebra, $name))
    push!(VERSIONS, "$name.jl", string(pkgversion(Core.eval(scope, name))))
end

mutable struct Contender{Call,F,X}
    const call::Call
    const f::F
    const inputs::Vector{X}
    const out::X
    next::Int
    value::Float64
    const returns_value::Bool
end

const VARIABLES = Dict{Symbol,Any}()
const COLLECTED = Ref(0)
const INPUTS = Ref{Any}()
const CONTENDERS = Dict{String,Contender}()

# Each call has the form (out, f, x) and returns a number. It is made once, so it is compiled once.
const CALLS = Dict{Tuple{String,String},Any}()
for (package, scope) in SCOPES
    early = package == "ProximalBase.jl" && !Core.eval(scope, :(@isdefined NormL1))
    value = early ? :(value(f, x)) : :(f(x))
    gradient = early ? :(value_and_gradient!(f, out, x)) : :(gradient!(out, f, x))
    prox = early ? :(prox!(f, out, x, one(eltype(x)))) : :(prox!(out, f, x, one(eltype(x))))
    step = early ? :(cdprox!(g, z, i, 1.0)) : :(prox_coordinate!(z, g, i, 1.0))
    sweep = :((g, z) = f; for i in eachindex(x); z[i] = x[i]; $step; out[i] = z[i] end)
    bodies = (; value, gradient=:($gradient; 0), prox=:($prox; 0), sweep=:($sweep; 0))
    for (oracle, body) in pairs(bodies)
        CALLS[package, string(oracle)] = Core.eval(scope, :((out, f, x) -> $body))
    end
end

function seconds(c::Contender, calls)
    (; call, f, inputs, out, next, value) = c
    start = time_ns()
    for _ in 1:calls
        value = Float64(call(out, f, @inbounds inputs[next]))
        Base.donotdelete(value)
        next = next == length(inputs) ? 1 : next + 1
    end
    elapsed = time_ns() - start
    c.next, c.value = next, value
    return elapsed / 1e9
end

"Collects the last sample's garbage first, off the clock, so that this one reuses warm memory."
function sample(c::Contender, calls)
    Base.gc_bytes() > COLLECTED[] + 2^20 && (GC.gc(false); COLLECTED[] = Base.gc_bytes())
    return seconds(c, calls)
end

allocated(c::Contender) = @allocated seconds(c, 1)

read_array(type, extents) = read!(stdin, Array{TYPES[type]}(undef, parse.(Int, extents)...))

function prepare(package, oracle, constructor)
    inputs = INPUTS[]
    bindings = [:($name = $value) for (name, value) in VARIABLES]
    empty!(VARIABLES)
    T = eltype(inputs[1])
    f = Core.eval(SCOPES[package], :(let T = $T, $(bindings...); $(Meta.parse(constructor)) end))
    out = zero(inputs[1])
    return Contender(CALLS[package, oracle], f, inputs, out, 1, 0.0, oracle == "value")
end

"The words of the answer, and the array that follows them, if any."
function answer(request, words)
    request == "versions" && return VERSIONS, nothing
    if request == "array"
        array = read_array(words[2], words[3:end])
        VARIABLES[Symbol(words[1])] = ndims(array) == 0 ? array[] : array
    elseif request == "inputs"
        INPUTS[] = [read_array(words[1], words[3:end]) for _ in 1:parse(Int, words[2])]
    elseif request == "prepare"
        CONTENDERS[words[1]] = prepare(words...)
    elseif request == "seconds"
        return [Base.invokelatest(sample, CONTENDERS[words[1]], parse(Int, words[2]))], nothing
    elseif request == "allocated"
        return [Base.invokelatest(allocated, CONTENDERS[words[1]])], nothing
    elseif request == "result"
        c = CONTENDERS[words[1]]
        result = c.returns_value ? eltype(c.out)[c.value] : c.out
        return [sizeof(result)], result
    end
    return [], nothing
end

for line in eachline(stdin)
    request, words... = String.(split(line, '\t'))
    try
        reply, array = answer(request, words)
        println(join(["ok"; reply], '\t'))
        array === nothing || write(stdout, array)
    catch error
        reason = error isa MethodError ? "no such method" : sprint(showerror, error)
        println("error\t", first(split(reason, r"[\n\t]")))
    end
    flush(stdout)
end
