// Times one Weka classifier or attribute evaluator on a loaded table. Run by _weka.py.
// Arguments: ARFF file, number of runs, class name, the class's options.

import java.io.BufferedReader;
import java.io.FileReader;
import java.util.Arrays;
import weka.attributeSelection.*;
import weka.classifiers.Classifier;
import weka.core.*;

public class WekaTimer {
    public static void main(String[] args) throws Exception {
        Instances table = new Instances(new BufferedReader(new FileReader(args[0])));
        table.setClassIndex(table.numAttributes() - 1);
        double quickest = Double.POSITIVE_INFINITY;
        Object answer = null;
        for (int run = 0; run < Integer.parseInt(args[1]); run++) {
            String[] options = Arrays.copyOfRange(args, 3, args.length);
            Object method = Utils.forName(Object.class, args[2], options);
            long start = System.nanoTime();
            answer = apply(method, table);
            quickest = Math.min(quickest, (System.nanoTime() - start) / 1e9);
        }
        System.out.println(quickest);
        System.out.println(answer);
    }

    static Object apply(Object method, Instances table) throws Exception {
        if (method instanceof Classifier) {
            ((Classifier) method).buildClassifier(table);
            return method;
        }
        ASEvaluation evaluator = (ASEvaluation) method;
        evaluator.buildEvaluator(table);
        if (method instanceof SubsetEvaluator) {
            int[] subset = new BestFirst().search(evaluator, table);
            return Arrays.toString(evaluator.postProcess(subset));
        }
        double[] scores = new double[table.numAttributes() - 1];
        for (int column = 0; column < scores.length; column++) {
            scores[column] = ((AttributeEvaluator) method).evaluateAttribute(column);
        }
        return Arrays.toString(scores);
    }
}
